"""The equations of Fujii et al., arXiv 2401.02791, against values worked out on paper."""

import math

import pytest
import torch

from trocar.losses.co_occurrence import affinities, co_occurrence_loss, pointwise_mutual_information
from trocar.losses.mil import bag_loss, max_pool
from trocar.training.papers.refiner import refiner_loss

INSTANCES = torch.tensor([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3]])
# Class 0 shows on 2 of 4 frames and class 1 on 1, always with it: p(0, 1) / p(0) p(1) = (1/4) / (1/8) = 2.
# Class 2 shows on 3, once with class 0: (1/4) / (3/8) = 2/3. It never shows with class 1.
TAGS = torch.tensor([[1, 1, 0], [1, 0, 1], [0, 0, 1], [0, 0, 1]])


def test_eq_1_and_2_a_frame_is_as_sure_as_its_surest_instance():
    assert max_pool(INSTANCES).tolist() == pytest.approx([0.7, 0.6, 0.3])


def test_eq_3_sums_the_cross_entropy_of_the_known_classes():
    bag = torch.tensor([0.7, 0.6, 0.3])
    assert bag_loss(bag, torch.tensor([1, 0, 0])) == pytest.approx(-math.log(0.7 * 0.4 * 0.7), abs=1e-5)
    assert bag_loss(bag, torch.tensor([1, -1, 1])) == pytest.approx(-math.log(0.7 * 0.3), abs=1e-5)


def test_eq_4_rewards_each_pair_in_both_orders():
    affinity = torch.tensor([[0, 0.5, 0], [0.5, 0, 0.25], [0, 0.25, 0]])
    assert co_occurrence_loss(torch.tensor([0.7, 0.6, 0.3]), affinity) == pytest.approx(-(0.42 + 0.09))


def test_eq_5_is_pointwise_mutual_information():
    information = pointwise_mutual_information(TAGS)
    assert [information[0, 1], information[0, 2]] == pytest.approx([math.log(2), math.log(2 / 3)])
    assert information[1, 2] == -math.inf


def test_a_frame_counts_only_for_the_pairs_that_are_known_on_it():
    more = torch.cat([TAGS, torch.tensor([[1, -1, -1]] * 5)])
    assert pointwise_mutual_information(more)[0, 1] == pytest.approx(math.log(2))


@pytest.mark.parametrize(("form", "value"), [("sigmoid", 2 / 3), ("printed", 1 / 3), ("off", 0)])
def test_eq_6_keeps_only_pairs_that_attract(form, value):
    never_seen = torch.zeros(4, 1)
    expected = torch.zeros(4, 4)
    expected[0, 1] = expected[1, 0] = value
    torch.testing.assert_close(affinities(torch.cat([TAGS, never_seen], dim=1), form), expected)


def test_eq_7_adds_a_ten_thousandth_of_the_co_occurrence_loss():
    loss = refiner_loss(INSTANCES.double(), torch.tensor([1, 1, 0]), affinities(TAGS, "sigmoid").double(), alpha=1e-4)
    assert loss == pytest.approx(-math.log(0.7 * 0.6 * 0.7) - 1e-4 * 2 * 0.42 * 2 / 3, abs=1e-6)
