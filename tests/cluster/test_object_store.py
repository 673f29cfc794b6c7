"""Runs in S3, against moto's server on loopback."""

import json
import logging
import os

import pytest
from moto.server import ThreadedMotoServer
from pyarrow.fs import S3FileSystem, copy_files
from support.clusters import free_port
from support.commands import SMOKE, background, outcome, run_flywill, wait_until

import flywill
from flywill import FlywillError
from flywill.storage import locks
from flywill.storage.folder import Folder


@pytest.fixture(scope="module")
def server():
    port = free_port()
    settings = {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": f"http://127.0.0.1:{port}", "EC2_METADATA_DISABLED": "true"}
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        running = ThreadedMotoServer("127.0.0.1", port, verbose=False)
        running.start()
        files = S3FileSystem(endpoint_override=settings["ENDPOINT_URL"], allow_bucket_creation=True)
        files.create_dir("bucket")
        yield running
        running.stop()


def test_a_run_survives_its_store_going_away_and_opens_anywhere(server, reference_run, tmp_path):
    run, log = "s3://bucket/my runs/a", tmp_path / "log"
    arguments = *SMOKE, "--decisions", 64, "--out", run
    with background(*arguments, log=log) as driver:
        wait_until(lambda: "rollout 1" in log.read_text(), driver)
        assert flywill.status(run)["state"] == "running"
        server.stop()
        assert driver.wait(300) == 1
    assert "flywill: cannot write s3://bucket/my runs/a/" in log.read_text().splitlines()[-1]
    assert "Traceback" not in log.read_text()
    server._server_ready_event.clear()
    server.start()
    assert 16 <= outcome(run)[0] < 64

    Folder(run).delete(".lock")  # rather than wait for it to lapse
    run_flywill(*arguments)
    assert outcome(run) == outcome(reference_run)
    assert len((Folder(run) / "checkpoints").names()) == 2
    assayed = run_flywill("assay", run, "--rollouts", 1, "--minutes", 0.01, "--json").stdout
    assert len(flywill.load_assay(json.loads(assayed)["assay"]).recording(0).yaw_deg_s) == 30
    assert flywill.report(run) == f"{run}/report.html"
    copy_files(run.replace(" ", "%20"), str(tmp_path / "copy"))
    assert outcome(tmp_path / "copy") == outcome(reference_run)


def test_a_file_appears_whole_or_not_at_all(server):
    folder = Folder("s3://bucket/files")
    folder.write("a", b"old")

    def write_half():
        with folder.create("a") as stream:
            stream.write(b"ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert (folder.names(), folder.read("a")) == (["a"], b"old")


def test_a_lease_keeps_others_out_until_it_lapses(server, monkeypatch):
    monkeypatch.setattr(locks, "_RENEWED_EVERY_S", 0.2)
    monkeypatch.setattr(locks, "_LAPSES_AFTER_S", 2)
    folder = Folder("s3://bucket/leased")
    with folder.locked(), pytest.raises(FlywillError, match="another process"), folder.locked():
        pass
    assert not folder.is_locked()
    folder.write(".lock", b"of a dead process")
    with folder.locked():
        assert folder.read(".lock") != b"of a dead process"


def test_a_writer_whose_lease_was_taken_stops(server, monkeypatch):
    monkeypatch.setattr(locks, "_RENEWED_EVERY_S", 0.5)
    folder = Folder("s3://bucket/taken")

    def stall():
        with folder.locked():
            folder.write(".lock", b"of another process")
            wait_until(lambda: False, timeout_s=20)

    with pytest.raises(FlywillError, match="another process"):
        stall()
    assert folder.read(".lock") == b"of another process"


@pytest.mark.parametrize("address", ["ftp://host/run", "s3://key:secret@bucket/run", "s3://"])
def test_an_unusable_address_is_refused_and_not_repeated(address, refused):
    error = refused("train", "--out", address)
    assert "s3://BUCKET/PATH" in error
    assert "secret" not in error


def test_without_a_login_google_is_not_asked(monkeypatch, tmp_path, refused):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith(("GOOGLE", "GCE_", "CLOUD_"))]:
        monkeypatch.delenv(name)
    with pytest.raises(FlywillError, match="application-default login"):
        Folder("gs://bucket/run")
