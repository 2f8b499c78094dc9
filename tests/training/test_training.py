import pytest
import timm
import torch
from safetensors.torch import save_file

import mrd
from mrd._core.errors import UserError
from mrd.training.backbones import Backbone, Pointwise, WholeMap, fit_to_size
from mrd.training.compute import Compute, choose_device
from mrd.training.loop import LOG_EVERY, Diverged, measured, shuffled_rows, watch
from mrd.training.sgd import AnnealedSGD


def test_each_pass_sees_every_row_once():
    passes = [
        [row for step in steps for row in shuffled_rows(12, 4, step, 0)]
        for steps in ((1, 2, 3), (4, 5, 6))
    ]
    assert sorted(passes[0]) == sorted(passes[1]) == list(range(12))
    assert passes[0] != passes[1]


def test_a_model_that_was_published_as_npz_loads_from_safetensors(tmp_path):
    name = "vit_tiny_patch16_224.augreg_in21k"
    save_file(
        (model := timm.create_model(name, num_classes=0)).state_dict(), tmp_path / "a.safetensors"
    )
    encoder, _ = Backbone(name, path=str(tmp_path / "a.safetensors")).build(224)
    assert torch.equal(encoder.model.pos_embed, model.pos_embed)


def test_fitting_a_backbone_to_small_images_changes_no_output():
    def build(size):
        torch.manual_seed(0)
        encoder = Backbone("resnet18", pretrained=False).build(size)[0]
        for name, parameter in encoder.named_parameters():
            if "bn" in name:  # timm starts residual branches at zero
                parameter.data.fill_(0.5)
        return encoder

    small, whole, images = build(32), build(128), torch.rand(3, 3, 32, 32)
    assert sum(map(torch.numel, small.parameters())) < sum(map(torch.numel, whole.parameters()))
    assert {layer.side for layer in small.modules() if isinstance(layer, WholeMap)} == {1, 2}
    torch.testing.assert_close(small(images), whole(images))


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(
    ("shortcut", "kernel", "sides"), [(WholeMap, 3, (2, 2)), (Pointwise, 1, (5, 4))]
)
def test_a_shortcut_has_the_convolutions_output_gradients_and_stored_weights(
    shortcut, kernel, sides, stride
):
    layer = torch.nn.Conv2d(3, 5, kernel, stride, padding=kernel // 2, bias=kernel == 1)
    maps = torch.randn(4, 3, *sides, requires_grad=True)

    def results(module):
        output = module(maps)
        gradients = torch.autograd.grad(output.square().sum(), [maps, layer.weight])
        return output, gradients, module.state_dict()

    torch.testing.assert_close(results(shortcut(layer)), results(layer))


@pytest.mark.parametrize("options", [{"bias": True}, {"bias": False, "groups": 3}])
def test_a_convolution_with_a_bias_or_groups_keeps_its_output_on_a_small_map(options):
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 6, 3, padding=1, **options))
    maps = torch.randn(4, 3, 2, 2)
    expected = network(maps)
    fit_to_size(network, 2)
    torch.testing.assert_close(network(maps), expected)


def test_a_missing_gpu_is_named(mrd_command):
    with pytest.raises(SystemExit, match="device must be"):
        mrd_command("task=gan", "budget=smoke", "device=cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(
    "choice",
    [
        "task=adaptation task.frozen=false task.conditional=true",
        "task=adaptation task.last_stage.steps=2",
        "task=regression",
        "task=gan",
    ],
)
def test_on_cuda(mrd_command, choice):
    (record,) = mrd_command(*choice.split(), "budget=smoke", "device=cuda")
    assert record["provenance"]["hardware"]["device"] == "cuda"


def test_the_rate_warms_up_and_cools_down():
    layer, settings = torch.nn.Linear(1, 1), AnnealedSGD(2, 1, 0, 0, False, 0, 0.2, 0.4)
    optimiser, rates = settings.build(layer, [torch.nn.Linear(1, 1)]), []
    for step in range(1, 11):
        settings.descend(optimiser, layer.bias.sum(), step, 10)
        rates.append(optimiser.param_groups[0]["lr"])
    assert rates == pytest.approx([1, 2, 2, 2, 2, 2, 2, 1.5, 1, 0.5])


def test_another_device_is_seldom_waited_for():
    loss = torch.ones((), device="meta")  # which has no value to wait for
    watch(LOG_EVERY - 1, loss=loss)
    with pytest.raises(RuntimeError, match="meta"):
        watch(LOG_EVERY, loss=loss)


def test_nan_in_a_batch_is_divergence_and_no_fault_of_the_distance():
    with pytest.raises(Diverged, match="step 7: NaN or infinity in the features"):
        measured(mrd.MRD(), torch.ones(2, 2), torch.full((2, 2), torch.nan), 7, "features")


@pytest.mark.parametrize(("capability", "rounded"), [((9, 0), "convolutions"), ((7, 0), "nothing")])
def test_tf32_follows_the_gpu_and_pytorchs_settings(monkeypatch, capability, rounded):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "Card")
    text = Compute(torch.device("cuda:1")).describe()
    assert text == f"cuda:1 (Card) in float32, with TF32 in {rounded}"


def test_a_transformer_takes_another_size():
    encoder, width = Backbone("test_vit", pretrained=False).build(32)
    assert encoder(torch.rand(2, 3, 32, 32)).shape == (2, width)
    with pytest.raises(UserError, match="needs a ResNet"):
        encoder.split_off_last_stage()


def test_a_gpu_that_pytorch_cannot_start_on_is_named(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("cpu").type == "cpu" and not caplog.text
    assert choose_device("auto").type == "cpu" and "Update the driver" in caplog.text
    with pytest.raises(ValueError, match="sees no GPU"):
        choose_device("cuda")
