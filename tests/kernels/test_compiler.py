from pyspark import cloudpickle

from sparkwalk.kernels.walks import count_visits


def test_a_task_takes_a_kernel_by_name_and_so_with_its_cache():
    sent = cloudpickle.dumps(count_visits)
    assert cloudpickle.loads(sent) is count_visits
    assert b"numba" not in sent
