#!/usr/bin/env bash
# Pack sparkwalk and its libraries for spark-submit --archives.
#
#   conf/pack.sh environment.tar.gz [REQUIREMENT ...]      such as torch, for several workers
#
# Run it on a machine like the executors. The archive holds no interpreter: it links to $PYTHON (python3), which
# the executors must have under the same path. Nor does it hold PySpark, which the cluster provides.
set -euo pipefail

archive=$(realpath "${1:?Give the archive to write, such as environment.tar.gz.}")
shift
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

"${PYTHON:-python3}" -m venv "$build/environment"
"$build/environment/bin/python" -m pip install --quiet "$(dirname "$(realpath "$0")")/.." venv-pack "$@"
"$build/environment/bin/venv-pack" --quiet --force --prefix "$build/environment" --compress-level 1 --output "$archive"
chmod +r "$archive"  # as the umask allows; venv-pack leaves it private
echo "spark-submit --archives $archive#environment --conf spark.pyspark.python=./environment/bin/python …"
