import pytest

from trocar.workflows.annotation.child import Step
from trocar.workflows.annotation.forecast import TRAINING_STAGES, Forecast


def test_at_an_even_pace_the_bar_and_the_time_left_are_exact_through_every_stage():
    forecast, now, total = Forecast(TRAINING_STAGES), 0, sum(stage.weight for stage in TRAINING_STAGES)
    for stage in TRAINING_STAGES:
        forecast.update(Step(stage.description, 0, 2), now)
        forecast.update(Step("Something else", 0, 9), now)
        forecast.update(Step(stage.description, 1, 2), halfway := now + stage.weight / 2)
        now += stage.weight
        assert forecast.outlook.description == stage.words
        assert (forecast.outlook.share, forecast.outlook.seconds_left) == pytest.approx(
            (halfway / total, total - halfway)
        )


def test_without_a_plan_the_bar_is_that_of_the_present_stage():
    forecast = Forecast(())
    for now, step in enumerate([Step("First", 0, 2), Step("First", 1, 2), Step("Second", 0, 4), Step("Second", 1, 4)]):
        forecast.update(step, 10 * now)
    assert (forecast.outlook.description, forecast.outlook.share, forecast.outlook.seconds_left) == ("Second", 0.25, 30)
