import pytest
import torch

from mrd.networks.backbones import Backbone
from mrd.training.batches import shuffled_rows


def test_each_pass_sees_every_row_once():
    passes = [
        [row for step in steps for row in shuffled_rows(12, 4, step, 0)]
        for steps in ((1, 2, 3), (4, 5, 6))
    ]
    assert sorted(passes[0]) == sorted(passes[1]) == list(range(12))
    assert passes[0] != passes[1]


def test_fitting_a_backbone_to_small_images_changes_no_output():
    def build(size):
        torch.manual_seed(0)
        encoder = Backbone("test_resnet", pretrained=False).build(size)[0]
        for name, parameter in encoder.named_parameters():
            if "bn" in name:  # timm starts residual branches at zero
                parameter.data.fill_(0.5)
        return encoder

    small, whole, images = build(32), build(128), torch.rand(3, 3, 32, 32)
    assert sum(map(torch.numel, small.parameters())) < sum(map(torch.numel, whole.parameters()))
    torch.testing.assert_close(small(images), whole(images))


def test_a_missing_gpu_is_named(mrd_command):
    with pytest.raises(SystemExit, match="device must be"):
        mrd_command("task=gan", "budget=smoke", "device=cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(
    "choice",
    ["task=adaptation task.frozen=false task.conditional=true", "task=regression", "task=gan"],
)
def test_on_cuda(mrd_command, choice):
    (record,) = mrd_command(*choice.split(), "budget=smoke", "device=cuda")
    assert record["provenance"]["hardware"]["device"] == "cuda"
