import pytest

import mrd


@pytest.mark.parametrize(
    "base", [mrd.MMD, mrd.MRD, mrd.SimplifiedMRD, mrd.TightenedMRD, mrd.DebiasedMRD]
)
def test_a_users_subclass_still_checks_its_kernel(base):
    class Mine(base):
        pass

    with pytest.raises(TypeError, match="kernel must be a kernel"):
        Mine("gaussian")
