import itertools
import os

import cv2
import pytest
from hypothesis import settings

from wisecam_bringup.network import NETWORK_VARIABLE, confine_dds

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
cv2.setNumThreads(1)
os.environ.pop(NETWORK_VARIABLE, None)
confine_dds()
_domains = itertools.count(os.getpid())


@pytest.fixture(autouse=True)
def own_dds_domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(1 + next(_domains) % 100))
