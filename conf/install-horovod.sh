#!/usr/bin/env bash
# Build Horovod from its PyPI source against the installed PyTorch, cache the wheel, install it.
#
#   conf/install-horovod.sh [PYTHON]
#
# Needs PyTorch in that Python, a C++20 compiler and CMake 3.13 or newer. The wheel is tied to one
# PyTorch, Python and machine type, and is cached under those and this script's checksum in
# $SPARKWALK_WHEELS.
set -euo pipefail

python=${1:-python3}
version=0.28.1

target=$("$python" -c '
import platform, sys, torch
print(f"torch-{torch.__version__}-{sys.implementation.cache_tag}-{platform.machine()}")
') || { echo "Install PyTorch into $python first." >&2; exit 1; }
cache=${SPARKWALK_WHEELS:-${XDG_CACHE_HOME:-$HOME/.cache}/sparkwalk/wheels}/$target-$(cksum <"$0" | cut -d' ' -f1)

if ! compgen -G "$cache/horovod-$version-*.whl" >/dev/null; then
  for tool in c++ cmake make; do
    command -v $tool >/dev/null || { echo "Building Horovod needs $tool on PATH." >&2; exit 1; }
  done
  echo "Building Horovod $version for $target; this takes a few minutes." >&2
  build=$(mktemp -d)
  trap 'rm -rf "$build"' EXIT
  "$python" -m pip install --quiet setuptools wheel cloudpickle psutil pyyaml packaging cffi
  "$python" -m pip download --quiet --no-deps --no-build-isolation --dest "$build" "horovod==$version"
  tar -xzf "$build/horovod-$version.tar.gz" -C "$build"
  source=$build/horovod-$version

  edit() { sed -i.orig "$1" "$source/$2"; }
  # PyTorch's headers need a newer C++ than Horovod asks for.
  edit 's/CMAKE_CXX_STANDARD 14/CMAKE_CXX_STANDARD 17/' CMakeLists.txt
  edit 's/CMAKE_CXX_STANDARD 14/CMAKE_CXX_STANDARD 20/' horovod/torch/CMakeLists.txt
  edit 's/-std=c++11/-std=c++17/' third_party/gloo/CMakeLists.txt
  # Shards travel through host memory, so leave CUDA out even where a toolkit is installed.
  edit 's/(torch.version.cuda is not None)/False/' cmake/Modules/FindPytorch.cmake
  # Half of its connections ignore HOROVOD_GLOO_IFACE, and use whatever address the host's name has, often loopback.
  edit '/::InitializeForProcessSet/,$s/iface = gloo_iface_/iface = global_context.gloo_iface_/' \
    horovod/common/gloo/gloo_context.cc
  # Debug symbols only slow the build.
  edit 's/^string(REPLACE .* CMAKE_CXX_FLAGS_RELWITHDEBINFO .*/set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -DNDEBUG")/' CMakeLists.txt

  # The policy minimum lets CMake 4 read Gloo's build files.
  CMAKE_POLICY_VERSION_MINIMUM=3.5 MAKEFLAGS="-j$(getconf _NPROCESSORS_ONLN)" \
    HOROVOD_WITH_PYTORCH=1 HOROVOD_WITH_GLOO=1 HOROVOD_WITHOUT_MPI=1 \
    HOROVOD_WITHOUT_TENSORFLOW=1 HOROVOD_WITHOUT_MXNET=1 \
    "$python" -m pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$build/wheel" "$source"

  # Renamed into place, so that an interrupted copy never looks like a cached wheel.
  mkdir -p "$cache"
  wheel=$(basename "$build"/wheel/horovod-*.whl)
  cp "$build/wheel/$wheel" "$cache/partial.$$"
  mv "$cache/partial.$$" "$cache/$wheel"
fi

"$python" -m pip install --quiet "$cache/horovod-$version-"*.whl
"$python" -m pip install --quiet --force-reinstall --no-deps "$cache/horovod-$version-"*.whl
"$python" -c 'import horovod.torch'
