"""Time and peak memory of `parc classify` as the input grows, with a tiny random encoder and an empty cache."""

from benchmarks.inputs import PARC, save_tiny_models, scratch
from benchmarks.timing import timed_command
from parc.storage.places import RESOURCES

SIZES = (10_000, 1_000_000)


def run() -> None:
    with scratch() as folder:
        save_tiny_models(folder)
        print(f"\nStreaming\n  {'rows':>10}{'seconds':>9}{'peak MB':>9}{'rows out':>10}")
        for size in SIZES:
            with (folder / "in.csv").open("w") as file:
                file.write("id,text\n")
                file.writelines(f"{row},it was {row}\n" for row in range(size))
            command = [*PARC, "classify", "in.csv", "-o", "out.csv", "--retriever", "retriever"]
            timing = timed_command(
                [*command, "--pool", RESOURCES / "demo/topic/pool.csv"], folder, XDG_CACHE_HOME=f"{folder}/{size}"
            )
            with (folder / "out.csv").open() as file:
                print(
                    f"  {size:10}{timing.seconds:9.1f}{timing.megabytes:9.0f}{sum(1 for _ in file) - 1:10}", flush=True
                )
