#!/bin/sh
# For the Dockerfile: add a Python model's requirements, given as one argument, to the locked packages.
set -euf

# shellcheck disable=SC2086  # split at spaces; -f keeps `pandas==3.*` from being a pattern of files
set -- $1
[ $# -gt 0 ] || exit 0

python=/opt/paceptron/bin/python
pip="/opt/tools/bin/pip --python $python"
packages=$($python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

python3 deploy/model_constraints.py "$@" > constraints.txt
# pip only warns when it breaks a package that is already there, so `check` has to stop the build.
if ! { $pip install --no-compile --constraint constraints.txt pandas cloudpickle "$@" && $pip check; }; then
    echo "MODEL_REQUIREMENTS cannot be installed beside Paceptron's packages: pip says why above." >&2
    echo "See 'Python models' in docs/operations.md." >&2
    exit 1
fi

# LightGBM's wheel needs the system's libgomp, which a slim image lacks. scikit-learn's wheel carries a copy,
# so taking that one needs no source but pip's.
if [ -d "$packages/lightgbm" ]; then
    $pip install --no-compile --no-deps --constraint constraints.txt --target /tmp/openmp scikit-learn
    find /tmp/openmp -name 'libgomp*' -exec cp {} /opt/paceptron/lib/libgomp.so.1 \;
    rm -r /tmp/openmp
    LD_LIBRARY_PATH=/opt/paceptron/lib $python -B -c 'import lightgbm'
fi

# Only from the packages that are known not to import their own tests.
for name in numpy pandas pyarrow scipy sklearn; do
    [ ! -d "$packages/$name" ] || find "$packages/$name" -type d -name tests -prune -exec rm -r {} +
done
# Some packages ship files that are not meant to compile, such as templates. pip passes over those too.
$python -m compileall -qq -j 0 /opt/paceptron/lib || true
