import numpy as np
import pytest

from attribution.models.surrogate.conditioned import JITTER, Conditioned


@pytest.mark.parametrize("prior", [0.1, 1, 100])
def test_single_precision_gives_the_textbook_posterior_however_wide_the_lines(prior):
    rng = np.random.default_rng(0)
    places, noise = rng.normal(size=(220, 3)), rng.uniform(0.001, 0.01, 200)
    kernel = np.exp(-np.linalg.norm(places[:, None] - places, axis=2))
    basis, tried, asked = prior * np.column_stack([places, np.ones(220)]), slice(200), slice(200, None)
    target = 20 + places[tried] @ [3, -1, 0] + np.sin(places[tried, 0])
    whole = kernel + basis @ basis.T
    inverse = np.linalg.inv(whole[tried, tried] + np.diag(noise + JITTER))

    conditioned = Conditioned(kernel[tried, tried].astype(np.float32), noise, basis[tried], target)
    shift, explained, lines = conditioned.tell(kernel[asked, tried].astype(np.float32), basis[asked])
    precision, pull = conditioned.precision()

    assert shift == pytest.approx(whole[asked, tried] @ inverse @ target, abs=1e-4)
    covariance = whole[asked, asked] - whole[asked, tried] @ inverse @ whole[tried, asked]
    assert kernel[asked, asked] - explained @ explained.T + lines @ lines.T == pytest.approx(covariance, abs=1e-4)
    assert precision == pytest.approx(inverse, abs=1e-3)
    assert pull == pytest.approx(inverse @ target, abs=1e-3)
