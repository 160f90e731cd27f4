import pickle

import numpy as np
import pytest
from scipy import stats

import bayesteps as bs

Y = bs.datasets.midges()
POSTERIORS = [
    bs.ConjugateNormal.reference().posterior(Y),
    bs.LogisticPriorNormal(a=0, b=1, sigma=1).posterior(Y),
    bs.SemiConjugateNormal(theta=3, tau0=0.3, a0=1, b0=0.01).posterior(Y),
    bs.RandomEffects(tau_prior=stats.halfcauchy(scale=5)).posterior(*bs.datasets.eight_schools()),
    bs.RandomEffects().posterior([0, 0.1, 30, 5, 1e3], [1e-3, 1e-2, 1, 50, 1e3]),
    bs.GroupedNormal().posterior(*bs.datasets.coagulation()),
]
pytestmark = pytest.mark.parametrize("post", POSTERIORS, ids=lambda post: type(post).__name__)


def test_the_summary_holds_the_marginals_figures(post):
    summary = post.summary(0.9)
    assert list(summary) == list(post.marginals) == list(post.sample(5).to_pandas())
    for name, marginal in post.marginals.items():
        levels = marginal.cdf([summary[name][column] for column in ("5%", "50%", "95%")])
        np.testing.assert_allclose(levels, [0.05, 0.5, 0.95], atol=1e-8)
        assert summary[name]["mean"] == pytest.approx(marginal.mean())


def test_a_seed_repeats_even_in_another_process(post):
    copy = pickle.loads(pickle.dumps(post))
    assert copy.sample(50, rng=1) == post.sample(50, rng=np.random.default_rng(1)) != post.sample(50, rng=2)


def test_shows_the_same_on_every_run(post):
    assert " at 0x" not in repr((post, post.model, *post.marginals.values()))
    assert post._repr_markdown_().startswith("Posterior given")
