"""Faults in the middle of a run. Afterwards the results are an undisturbed run's, and finished work was kept."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
import tiny
from polars.testing import assert_frame_equal
from project import POOL, ROOT, Project, spelt, write_csv
from servers import backwards, serving

from parc.storage.checksums import is_damaged, record_checksum

# Jobs of seconds stand in for jobs of hours: they save after every small batch, and take their time.
SLOWED = """
import sys, time
if sys.orig_argv[1].endswith("run_stage.py") and sys.orig_argv[2] in ("embed", "predict", "fit"):
    from parc.storage import cache, files
    from parc.models import hardware
    from parc.training import loop
    cache.PART_SECONDS = loop.SAVE_SECONDS = 0
    hardware.Hardware.batch_tokens, sync = 100, files.os.fsync
    files.os.fsync = lambda file: time.sleep(0.05) or sync(file)
"""
# Root may write anywhere, unless it gives that up.
UNPRIVILEGED = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-fowner"]
needs_limits = pytest.mark.skipif(not shutil.which("prlimit"), reason="needs util-linux, to stand in for a full disk")


def assert_same(found, expected):
    assert_frame_equal(found, expected, abs_tol=1e-4)


def test_kills_in_each_stage_lose_no_finished_work(tmp_path, bert, retriever):
    projects = calm, killed = [Project(tmp_path / name, bert, retriever) for name in ("calm", "killed")]
    (tmp_path / "sitecustomize.py").write_text(SLOWED)
    killed.environment = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT / 'src'}"}
    signs = {
        "translate": "translations/*/*.jsonl",
        "embed": "results/cache/embeddings/*/*.parquet",
        "score": "results/cache/scores/*/*.parquet",
        "fit": "results/cache/checkpoints/*/*-progress.*",
    }
    moments, printed = random.Random(0), ""
    with serving(lambda fields: time.sleep(0.03) or backwards(fields)) as server:
        for project in projects:
            for name, seed in (("pool", 0), ("en", 1)):
                rows = [(text, ["billing", "outage"][at]) for text, at in zip(*spelt(seed, 2, 20), strict=True)]
                write_csv(project.folder / f"{name}.csv", rows)
            project.task["test"] = {"en": "en.csv"}
            project.grid |= {"methods": ["parc-labeled", "finetune"], "k": 1, "freeze": 1, "batch": 4}
            project.config["translator"] = {"service": "google", "url": server.url, "requests_per_second": 40}
            project.start = [sys.executable, "-m", "parc", "run"]
        calm.run()
        server.requests.clear()
        for stage, sign in signs.items():
            command = killed.command("--until", stage)
            with subprocess.Popen(command, start_new_session=True, **killed.options) as process:
                while not any(path.stat().st_size for path in list(killed.folder.glob(sign)) if path.exists()):
                    assert process.poll() is None, process.stdout.read()
                    time.sleep(0.01)
                time.sleep(moments.uniform(0, 0.3))
                os.killpg(process.pid, signal.SIGKILL)
                printed += process.stdout.read()
            assert list(killed.folder.glob(".snakemake/locks/*"))
        printed += killed.run().output
    assert_same(killed.predictions(), calm.predictions())
    assert "Training resumes after step" in printed
    assert 40 <= len(server.requests) <= 40 + 8  # those in flight at the kill are sent again
    for kind in ("embeddings", "scores"):
        assert not pl.read_parquet(list(killed.folder.glob(signs[kind[:5]])), columns=["key"]).is_duplicated().any()


def test_a_live_runs_lock_is_respected(project):
    code = (
        "from parc.workflow.snakemake_internals import clear_dead_locks; clear_dead_locks(); print(flush=True); input()"
    )
    start = {"cwd": project.folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **start) as live:
        live.stdout.readline()
        (project.folder / ".snakemake/locks").mkdir()
        (project.folder / ".snakemake/locks/0.output.lock").write_text("results/experiments/mine/metrics.tsv\n")
        assert "cannot be locked" in project.run(fails=True).output
        live.communicate(b"\n")


def test_damaged_shards_tables_and_cache_parts_are_rebuilt(project):
    project.build()
    expected = project.predictions()
    for at, path in enumerate(project.folder.glob("results/**/*.parquet")):
        if "experiments" not in path.parts:
            content, times = bytearray(path.read_bytes()), path.stat()
            content[len(content) // 4] ^= 1
            path.write_bytes(content if at % 2 else content[: len(content) // 2])
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    project.path("metrics.tsv").unlink()
    run = project.run()
    assert run.output.count("is damaged, and will be rebuilt") == 6 and run.computed("embeddings")
    assert_same(project.predictions(), expected)


def test_a_job_reads_its_inputs_through_even_if_nothing_touched_them(tmp_path):
    (path := tmp_path / "shard").write_text("whole")
    record_checksum(path)
    path.write_text("wrong")
    os.utime(tmp_path / ".shard.digest", (2**32, 2**32))
    assert is_damaged(path) and not is_damaged(path, thorough=False)


@needs_limits
def test_a_full_disk_and_read_only_folders_stop_a_run_cleanly_or_not_at_all(project):
    write_csv(project.folder / "pool.csv", [(f"{text} {at}", label) for at in range(120) for text, label in POOL])
    project.build()
    expected, results, start = project.predictions(), project.folder / "results", project.start
    for folder in ("embeddings", "neighbours", "scores", "experiments"):
        shutil.rmtree(results / folder)

    def allow(folder, mode):
        subprocess.run(["chmod", "-R", mode, folder], check=True)

    project.start = ["prlimit", "--fsize=90000", *start]
    assert "error: results/embeddings/tickets/pool-en" in project.run(fails=True).output
    assert not list(results.rglob("*.tmp"))

    project.start = UNPRIVILEGED + start
    allow(results, "a-w")
    assert "error: results: this folder cannot be written" in project.run(fails=True).output
    allow(results, "u+w")
    shutil.rmtree(results / "cache/scores")
    allow(results / "cache", "a-w")
    run = project.run()
    assert "going on without it" in run.output and run.computed("embeddings") == 0
    assert_same(project.predictions(), expected)


@needs_limits
@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_classify_on_a_full_disk_keeps_the_old_output(tmp_path, kind):
    write_csv(tmp_path / "pool.csv", POOL)
    (tmp_path / "in.txt").write_text("".join(f"{os.urandom(20).hex()}\n" for _ in range(2000)))
    (output := tmp_path / f"out.{kind}").write_text("earlier work")
    command = [sys.executable, "-m", "parc", "classify", "in.txt", "--pool", "pool.csv", "--method", "majority"]
    done = subprocess.run(["prlimit", "--fsize=9000", *command, "-o", output], cwd=tmp_path, capture_output=True)
    assert done.stderr.startswith(b"error: ") and b"Traceback" not in done.stderr, done.stderr.decode()
    assert output.read_text() == "earlier work" and not list(tmp_path.glob(".*.tmp"))


def test_two_jobs_share_one_cache_and_shards_give_the_whole_files_result(project):
    rows = [(text,) for text in spelt(0, 2, 2)[0]] + [("",)] * 4 + [("no signal",)]
    write_csv(project.folder / "sw.csv", [(at, *row) for at, row in enumerate(rows)], ["id", "text"])
    project.grid["methods"] = ["parc-unlabeled", "vote", "probe"]
    project.build()
    whole = project.predictions().drop("unknown_rate")
    shutil.rmtree(project.folder / "results")
    project.config["shard_size"] = 4
    jobs = project.build("report.html").jobs
    assert [jobs[stage] for stage in ("retrieve", "score", "count", "predict", "fit")] == [3, 3, 3, 3, 1]
    assert_same(project.predictions().drop("unknown_rate"), whole)


def test_a_model_that_is_missing_or_has_no_head_stops_the_run(project, tmp_path):
    project.environment = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    faults = {"mbert": "Cannot get the model", "no/such-model": "Cannot get the model"}
    faults[tiny.save_model(tmp_path / "bare", auto="AutoModel")] = "has no masked-LM head"
    for model, message in faults.items():
        project.grid["models"] = [model]
        run = project.run(fails=True)
        assert message in run.output and not run.jobs


def test_pruning_frees_the_caches_and_spares_translations(project, tmp_path):
    project.grid["methods"] = ["vote"]
    project.build()
    kept = project.folder / "results/cache/translations/0123456789abcdef/en-sw.jsonl"
    kept.parent.mkdir(parents=True)
    kept.write_text("{}")

    def parc(*arguments):
        return subprocess.check_output([sys.executable, "-m", "parc", "cache", *arguments], cwd=tmp_path, text=True)

    assert "embeddings" in parc() and "embeddings" in parc("--prune", "--older-than", "1")
    assert "embeddings" not in parc("--prune") and not list(tmp_path.glob("results/cache/**/*.parquet"))
    assert kept.exists() and not project.run().jobs
