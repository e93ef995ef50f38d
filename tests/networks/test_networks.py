import math

import numpy as np
import pytest

import legup


def test_all_ways_of_calling_agree():
    networks, x = legup.NEAT(3, 2, 5, seed=1, num_hidden=2).ask(), np.random.default_rng(0).normal(size=(5, 3))
    outputs = networks(x)
    assert outputs.shape == (5, 5, 2)
    assert (networks.step(x) == outputs[range(5), range(5)]).all()
    assert (networks[3](x[1]) == outputs[3, 1]).all()
    assert (networks[-1](x) == outputs[4]).all()


def test_recurrent_state_is_kept_until_reset():
    networks, x = legup.NEAT(1, 1, 4, seed=1, feed_forward=False).ask(), np.ones((4, 1))
    first = networks.step(x)
    assert (networks(x)[:, 0] == first).all()
    assert (networks.step(x) != first).all()
    networks[0].reset()
    assert (networks.step(x) == first)[:, 0].tolist() == [True, False, False, False]
    networks.reset()
    assert (networks.step(x) == first).all()


def test_a_users_activation_is_called_and_its_errors_come_through():
    own = {"root": math.sqrt}
    fixed = {"bias_init_stdev": 0, "weight_init_stdev": 0, "weight_init_mean": 1}
    networks = legup.NEAT(1, 1, 2, activations=own, activation_default="root", **fixed).ask()
    assert networks([[9]]).ravel().tolist() == [3, 3]
    with pytest.raises(ValueError, match=r"math domain error|nonnegative"):
        networks([[-1]])
    assert networks[0]([4]) == 2


def test_a_wrong_shape_names_both_shapes():
    networks = legup.NEAT(3, 1, 4).ask()
    for call in (networks, networks.step, networks[0]):
        with pytest.raises(legup.InputError, match=r"3.*got \(2,\)"):
            call([1, 2])
    with pytest.raises(IndexError):
        networks[4]
