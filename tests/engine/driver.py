"""A driver that the tests steer: each line of a pipe is a call of sparkwalk, and gets a line of JSON in answer."""

import json
import sys
import time
from dataclasses import asdict, replace
from functools import cache

import sparkwalk
from sparkwalk.engine.machine import own_gpu
from sparkwalk.engine.shape import choose_shape
from sparkwalk.run.arguments import request


@cache
def run_in(out):
    return request(None, out, timeout=1).run


def cluster(out):
    """As one run sees it, however often it is asked."""
    run = run_in(out)
    resources = run.resources()
    workers = [
        choose_shape(run.settings.cluster, own, 64, 1e12, 0).workers
        for own in (resources, replace(resources, secured=False))
    ]
    gpus = run.engine.map(lambda _: time.sleep(0.3) or own_gpu(), range(6))
    return asdict(resources) | {"workers": workers, "gpus": sorted(set(gpus))}


def stages(function, *places, **options):
    return {report.stage: report.facts for report in getattr(sparkwalk, function)(*places, **options).stages}


for line in open(sys.argv[1]):  # noqa: SIM115
    function, places, options = json.loads(line)
    try:
        answer = cluster(*places) if function == "cluster" else stages(function, *places, **options)
    except sparkwalk.SparkwalkError as error:
        answer = {"error": str(error)}
    print("answer", json.dumps(answer), flush=True)
