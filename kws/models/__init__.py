"""The weights that ship with the package."""

from pathlib import Path

STARTER = Path(__file__).with_name("akylai.onnx")  # made by `kws train`
STARTER_INT8 = Path(__file__).with_name("akylai-int8.onnx")  # it detects; the float one is what a retrain goes on from
# For each network, the default first. They are made by `kws distil`.
TRUNKS = {
    "distilled": Path(__file__).with_name("trunk.pt"),
    "bc-resnet": Path(__file__).with_name("bc-resnet-trunk.pt"),
}
