"""What each trigger adds to a scan. A small change to one can make Hyperscan pick a much slower plan."""

import timeit

import hyperscan
from corpus import source_tree

from spillgate.secrets.layers import DETECTORS


def milliseconds(triggers: list[str], texts: list[bytes]) -> float:
    database = hyperscan.Database()
    database.compile([trigger.encode() for trigger in triggers])

    def scan() -> None:
        for text in texts:
            database.scan(text, lambda *_: None)

    return min(timeit.repeat(scan, number=1, repeat=3)) * 1000


def main() -> None:
    texts = [path.read_bytes() for path in sorted(source_tree(300).rglob("*.py"))[::8]]
    triggers = [detector.trigger for detector in DETECTORS]
    whole = milliseconds(triggers, texts)
    without = (milliseconds([other for other in triggers if other is not each], texts) for each in triggers)
    print(f"{whole:.0f} ms for {sum(map(len, texts)) / 10**6:.0f} MB, of which:")
    for rest, detector in sorted(zip(without, DETECTORS, strict=True), key=lambda pair: pair[0])[:12]:
        print(f"{1 - rest / whole:4.0%}  {detector.rule}  {detector.trigger[:80]}")


if __name__ == "__main__":
    main()
