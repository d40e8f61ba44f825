"""A process may fork after, or during, any job. Each case runs in a Python of its own."""

import os
import pickle
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from subprocess import PIPE

import httpx2
import pytest
from PIL import Image

import underprint as up

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")

PATIENCE = 120  # seconds
PRELUDE = """
import os, sys, threading
import underprint as up

def stamped(message):
    return up.stamp("photo.png", message)

def in_child(work):
    if not (child := os.fork()):
        print(work(), flush=True)
        sys.exit(0)  # unlike os._exit, this frees whatever was loaded
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.fixture
def python(tmp_path, cat):
    Image.fromarray(cat[:256, :256]).save(tmp_path / "photo.png")

    @contextmanager
    def start(script, *arguments, **options):
        (tmp_path / "app.py").write_text(PRELUDE + script)
        with subprocess.Popen(
            [sys.executable, *(arguments or ["app.py"])],
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": "2", "OPENCV_FOR_THREADS_NUM": "2"},
            stdout=PIPE,
            text=True,
            start_new_session=True,
            **options,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    return start


@pytest.fixture
def printed(python):
    def run(script):
        with python(script) as process:
            lines = process.communicate(timeout=PATIENCE)[0].splitlines()
        assert process.returncode == 0
        return lines

    return run


def test_children_and_their_parent_work_after_a_stamp(printed):
    script = """
import cv2

def read_anew():
    return up.read(stamped("child")).text

def resize_opencvs_pool():
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    return threads

first = stamped("parent")
in_child(lambda: "idle")
in_child(read_anew)
in_child(resize_opencvs_pool)
print(up.read(first).text, cv2.getNumThreads())
"""
    assert printed(script) == ["idle", "child", "2", "parent 2"]


def test_a_fork_while_other_threads_load_and_work(printed, cat, tmp_path):
    up.stamp(cat[:256, :256], "on a page").to_pil().save(tmp_path / "page.pdf", quality=95)
    script = """
def every_job():
    text = up.read("page.pdf").text
    carrier = up.hide("photo.png", data="secret", password=None)
    return text, up.reveal(carrier, password=None).data

def work():
    results.add(every_job())
    while not forked.is_set():
        up.read("page.pdf")

results, loading, forked = set(), threading.Event(), threading.Event()
sys.addaudithook(lambda event, on: event == "import" and on[0] == "onnxruntime" and loading.set())
threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads:
    thread.start()
os.register_at_fork(after_in_parent=forked.set)
loading.wait()
in_child(every_job)
for thread in threads:
    thread.join()
print(*results)
"""
    assert printed(script) == ["('on a page', b'secret')"] * 2


def test_a_waiting_fork_lets_a_job_finish_and_holds_back_the_next(printed):
    script = """
import time
from underprint import forks
from underprint.threads import map_on_cores

@forks.delaying_forks()
def job(name):
    events.append(name)

def first():
    with forks.delaying_forks():
        begun.set()
        while not forks._gate._forking:
            time.sleep(0.01)
        late.start()
        map_on_cores(job, ["part", "part"])

events, begun = [], threading.Event()
late = threading.Thread(target=job, args=["late"])
threading.Thread(target=first).start()
begun.wait()
in_child(lambda: events)
late.join()
print(events)
"""
    assert printed(script) == ["['part', 'part']", "['part', 'part', 'late']"]


def test_a_job_that_waits_for_the_child_does_not_stop_the_fork_for_good(printed):
    script = """
from underprint import forks

def job():
    with forks.delaying_forks():
        begun.set()
        os.read(reader, 1)

forks.PATIENCE, begun, (reader, writer) = 0.1, threading.Event(), os.pipe()
threading.Thread(target=job).start()
begun.wait()
in_child(lambda: os.write(writer, b"x"))
"""
    assert printed(script) == ["1"]


def test_the_functions_can_be_sent_to_a_pool_of_processes():
    assert pickle.loads(pickle.dumps(up.stamp)) is up.stamp


def test_a_preloading_gunicorn_stamps_and_stops(python):
    script = """
stamped("warm")

def application(request, respond):
    respond("200 OK", [])
    return [stamped(request["QUERY_STRING"]).encode("png")]
"""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Each worker exits after one request, and the next starts only once it has.
        options = f"--preload --max-requests 1 --timeout 0 --bind fd://{listener.fileno()}"
        command = ["-m", "gunicorn", *options.split(), "--no-control-socket", "app"]
        with python(script, *command, pass_fds=[listener.fileno()], stderr=PIPE) as server:
            for message in ("one", "two"):
                url = f"http://127.0.0.1:{listener.getsockname()[1]}/?{message}"
                answer = httpx2.get(url, timeout=PATIENCE, trust_env=False)
                assert up.read(answer.content).text == message
            server.terminate()
            log = server.communicate(timeout=PATIENCE)[1]
    assert server.returncode == 0
    assert log.count("Booting worker") >= 2
    assert "[WARNING]" not in log and "[ERROR]" not in log, log
