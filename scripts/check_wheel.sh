#!/usr/bin/env bash
# Builds the wheel and runs it from a scratch folder, with a distance of the user's own.
# Only the dependencies come from .venv.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
python="$root/.venv/bin/python"

rm -rf "$root/build" "$root/dist"
"$python" -m pip wheel --quiet --no-deps --wheel-dir "$root/dist" "$root"
cd "$scratch"
"$python" -m venv --without-pip env
"$python" -m pip --python env/bin/python install --quiet --no-deps "$root"/dist/mrd-*.whl
packages='import site; print(site.getsitepackages()[0])'
# A folder named in a .pth file is searched, but its own .pth files, such as the checkout's, are not.
"$python" -c "$packages" > "$(env/bin/python -c "$packages")/dependencies.pth"

cp -r "$root/docs/examples/own_distance/." .
export WANDB_MODE=disabled PYTHONPATH=.
env/bin/mrd --config-dir conf -m task=toy budget=smoke distance=mrd,mean_gap
env/bin/mrd-report --metric recall | grep mean_gap
env/bin/mrd-report > /dev/null
test -s outputs/report.html
printf 'age,town\n30,Lyon\n40,Oslo\n' > sample.csv
env/bin/mrd-compare sample.csv sample.csv --fail-on-difference | grep "No difference"
