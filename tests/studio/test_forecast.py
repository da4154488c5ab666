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


def test_one_bar_runs_through_every_stage_and_ends_with_no_time_left():
    forecast, outlooks = Forecast(TRAINING_STAGES), []
    stages = ["Fingerprinting videos", "Computing features", "Training the teacher", "Computing features"]
    steps = [Step(name, done, 10) for name in [*stages, "Training the student"] for done in range(10)]
    for second, step in enumerate([*steps, Step("Detecting on held-out frames", 0, 1)]):
        forecast.update(step, second)
        outlooks.append(forecast.outlook)
    shares = [each.share for each in outlooks]
    assert (shares == sorted(shares), shares[0], shares[-1] > 0.95) == (True, 0, True)
    assert outlooks[12].seconds_left is None
    assert outlooks[18].seconds_left > 10 > outlooks[-1].seconds_left
