#!/bin/sh
# For the Dockerfile: install a lock file into the environment that the images carry.
# The arguments are the lock file, and `on` or `off` for HEIC.
set -eu

case $2 in
    on | off) ;;
    *) echo "HEIC must be on or off, not '$2'." >&2; exit 1 ;;
esac

python=/opt/paceptron/bin/python
/opt/tools/bin/pip --python $python install --no-compile --require-hashes -r "$1"
if [ "$2" = off ]; then
    /opt/tools/bin/pip --python $python uninstall --yes pillow-heif
fi
# The test suites of numpy, SciPy and scikit-learn are much of their size.
find /opt/paceptron -type d -name tests -prune -exec rm -r {} +
$python -m compileall -q -j 0 /opt/paceptron/lib
