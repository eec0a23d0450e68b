"""Databricks' runtimes: their Python, and their versions of Spark and of each package that sparkwalk could disturb.

The versions are those of the repository `databricks/environments`.
"""

from typing import NamedTuple


class Runtime(NamedTuple):
    python: str
    plain: str
    ml: str
    """What the ML runtime adds, but for PyTorch and Horovod."""
    torch: str
    horovod: bool = False


def pins(text):
    return [word.replace("=", "==") for word in text.split()]


RUNTIMES = {
    "15.4": Runtime(
        "3.11",
        """pyspark=3.5.0 pip=23.2.1 setuptools=68.0.0 numpy=1.23.5 pandas=1.5.3 pyarrow=14.0.1 scipy=1.11.1
        scikit-learn=1.3.0 matplotlib=3.7.2 plotly=5.9.0 psutil=5.9.0 threadpoolctl=2.2.0 joblib=1.2.0 packaging=23.2
        pygments=2.15.1 typing-extensions=4.10.0 protobuf=4.24.1 grpcio=1.60.0 grpcio-status=1.60.0""",
        "numba=0.57.1 llvmlite=0.40.0 rich=13.7.1 networkx=3.1 fsspec=2023.5.0",
        "2.3.1",
        horovod=True,
    ),
    "16.4": Runtime(
        "3.12",
        """pyspark=3.5.2 pip=24.0 setuptools=74.0.0 numpy=1.26.4 pandas=1.5.3 pyarrow=15.0.2 scipy=1.13.1
        scikit-learn=1.4.2 matplotlib=3.8.4 plotly=5.22.0 psutil=5.9.0 threadpoolctl=2.2.0 joblib=1.4.2 packaging=24.1
        pygments=2.15.1 typing-extensions=4.11.0 protobuf=4.24.1 grpcio=1.60.0 grpcio-status=1.60.0""",
        "numba=0.59.1 llvmlite=0.42.0 rich=13.3.5 networkx=3.2.1 fsspec=2023.5.0",
        "2.6.0",
    ),
    "17.3": Runtime(
        "3.12",
        """pyspark=4.0.0 pip=25.0.1 setuptools=74.0.0 numpy=2.1.3 pandas=2.2.3 pyarrow=19.0.1 scipy=1.15.1
        scikit-learn=1.6.1 matplotlib=3.10.0 plotly=5.24.1 psutil=5.9.0 threadpoolctl=3.5.0 joblib=1.4.2 packaging=24.2
        pygments=2.15.1 typing-extensions=4.12.2 protobuf=5.29.4 grpcio=1.67.0 grpcio-status=1.67.0 rich=13.9.4
        fsspec=2023.5.0""",
        "numba=0.61.0 llvmlite=0.44.0 networkx=3.4.2",
        "2.7.0",
    ),
}
