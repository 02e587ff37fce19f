import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import binomtest, chi2, power_divergence
from simulated import simulation

from parc.review.summary.sampling import chance_of_drawing, sampling_rate
from parc.review.summary.score_interval import Groups, lower_limits
from parc.review.summary.threshold import fewest_rows, passes_test


@pytest.fixture(scope="module")
def files():
    return simulation.invented_files()


@pytest.mark.parametrize("counts", [(0, 97, 3), (0, 20, 20), (0, 50, 0), (2, 90, 8), (10, 15, 5), (0, 0, 30)])
def test_a_limit_is_where_the_likeliest_distribution_stops_fitting(counts):
    support = np.array([-0.7, 0, 1])
    counts = np.array(counts)
    rows = counts.sum()
    groups = Groups(np.zeros(rows, int), np.full(rows, 1 / rows), np.array([rows]))
    limit = lower_limits(np.repeat(support, counts)[:, None], np.array([[-0.7]]), groups, np.ones((1, 1))).item()

    likeliest = minimize(
        lambda chances: -counts @ np.log(chances) / rows,
        np.full(3, 1 / 3),
        bounds=[(1e-12, 1)] * 3,
        constraints={"type": "eq", "fun": lambda chances: [chances.sum() - 1, chances @ support - limit]},
        tol=1e-12,
    ).x
    statistic = power_divergence(counts, rows * likeliest, lambda_="cressie-read").statistic
    assert statistic == pytest.approx(chi2.ppf(0.95, 1), rel=1e-3)


def test_accuracy_in_a_large_file_has_the_exact_binomial_interval():
    file = simulation.invented((0.5, 0.5), 1.5, rows=100_000)
    _, accuracy, _ = simulation.summarised(file, np.arange(40))
    exact = binomtest(int(file.is_right[:40].sum()), 40).proportion_ci()
    assert (accuracy.low.item(), accuracy.high.item()) == pytest.approx(exact, abs=2e-4)


def test_drawn_texts_stand_for_the_whole_file():
    assert sampling_rate(np.ones(50), 2000) == pytest.approx(50 / 2000)
    copies = np.array([1, 1, 1, 5, 300])
    assert (copies / chance_of_drawing(copies, sampling_rate(copies, 1000))).sum() == pytest.approx(1000)


@pytest.mark.parametrize(
    ("name", "checked", "widest"),
    [
        ("poor", 50, 100),
        ("one label given twice as often as is true", 100, 85),
        ("rare labels, near perfect", 100, 60),
        ("rare labels, poor", 50, 100),
        ("several labels a row", 50, 95),
        ("a file of 400 rows", 300, 55),
        ("many copies of some texts", 50, 80),
        ("by 4 languages, good to useless", 100, 95),
    ],
)
def test_intervals_hold_and_are_narrower_than_the_samples_alone(files, name, checked, widest):
    outcomes = simulation.outcomes(simulation.draws(files[name], checked, trials=200))
    scores = simulation.scores(outcomes)
    assert scores["holds"] >= 93
    assert scores["rare_holds"] is None or scores["rare_holds"] >= 93
    assert scores["width"] < widest


def test_shares_add_up_and_lie_in_their_intervals(files):
    file = files["by 30 groups, most of them small"]
    for checked in (1, 2, 5, 30, 300):
        for _, drawn in simulation.draws(file, checked, trials=5):
            shares, _, _ = simulation.summarised(file, drawn)
            assert shares.value.sum(1) == pytest.approx(1)
            ends = np.stack(
                [np.zeros_like(shares.low), shares.low, shares.value, shares.high, np.ones_like(shares.low)]
            )
            assert (np.diff(ends, axis=0) >= 0).all()


@pytest.mark.parametrize("rows", [30, 100, 300])
def test_a_classifier_just_short_of_the_target_seldom_gets_a_threshold(rows):
    """Every threshold would be wrong, and each is tried. The chance is worked out over all orders of errors."""
    chances = np.array([1.0])  # by the number of errors so far, of not having passed
    for seen in range(1, rows + 1):
        chances = np.convolve(chances, [0.8999, 0.1001])
        wrong = np.arange(seen + 1)
        chances[passes_test(np.append(rows, seen - wrong), np.append(0, wrong), 0.9)[1:]] = 0
    assert 0.02 < 1 - chances.sum() <= 0.05


@pytest.mark.parametrize("target", [0.8, 0.9, 0.95])
def test_the_fewest_rows_that_can_show_an_accuracy(target):
    rows = fewest_rows(target)
    assert (
        binomtest(rows, rows, target, "greater").pvalue < 0.05 < binomtest(rows - 1, rows - 1, target, "greater").pvalue
    )
    assert passes_test(np.array([rows, rows - 1]), np.zeros(2), target).tolist() == [True, False]
