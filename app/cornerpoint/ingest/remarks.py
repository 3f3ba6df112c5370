"""What an import has to tell: the things it left out, and the choices it made."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Remarks:
    """Names of files and rows, grouped under the sentence that applies to them."""

    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    noted: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def leave_out(self, reason: str, name: object) -> None:
        self.left_out[reason].append(str(name))

    def note(self, sentence: str, *names: object) -> None:
        self.noted[sentence].extend(map(str, names))

    @property
    def left_out_count(self) -> int:
        return sum(map(len, self.left_out.values()))
