"""Noticing that a conversation has switched language. A message that gives too little away changes nothing."""

import re
from collections import Counter

from threadwire.core.base.model import Model

_SAMPLE = 2000
# Code, links and quoted lines are not the person's own language.
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|https?://\S+|^>[^\n]*", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"[^\W\d_]+")
# A script, and the letters that tell its languages apart. The first that fits wins.
_SCRIPTS = (
    ("Japanese", "[\u3040-\u30ff\u4e00-\u9fff]", "[\u3040-\u30ff]"),
    ("Chinese", "[\u4e00-\u9fff]", ""),
    ("Korean", "[\uac00-\ud7af]", ""),
    ("Ukrainian", "[\u0400-\u04ff]", "[іїєґ]"),
    ("Russian", "[\u0400-\u04ff]", "[ыэё]|\\b(?:что|почему|это)\\b"),
    ("Persian", "[\u0600-\u06ff]", "[\u067e\u0686\u0698\u06af\u06cc]"),
    ("Arabic", "[\u0600-\u06ff]", ""),
    ("Hebrew", "[\u0590-\u05ff]", ""),
    ("Greek", "[\u0370-\u03ff]", ""),
    ("Hindi", "[\u0900-\u097f]", ""),
    ("Thai", "[\u0e00-\u0e7f]", ""),
)
_COMMON = {
    "English": "the is are was and what why how can you this that with for not please does it of to have",
    "Spanish": "el la los las es está están qué por para con una que de en y pero puedes cómo del hay se",
    "French": "le la les est et que de en des une pas pourquoi avec pour vous je ce dans il peux du sont",
    "German": "der die das ist und nicht warum ich du mit für ein eine was wie kannst bitte den sind auf",
    "Portuguese": "os as é está estão não que de por para com uma você do da em pode como mas isso",
    "Italian": "il la è che non perché per con una sono di del puoi come cosa gli della questo ma",
    "Dutch": "de het een is en niet waarom ik je met voor wat hoe kun van dit zijn op dat",
    "Polish": "nie jest się na że czy jak dlaczego co proszę ale są dla możesz tego",
    "Turkish": "bir ve bu neden için ne değil ile nasıl lütfen mi mı var yok çok",
}
_WORDS = {language: frozenset(words.split()) for language, words in _COMMON.items()}
_NAMES = "|".join([*_COMMON, *(name for name, _, _ in _SCRIPTS)])
_REQUEST = re.compile(
    rf"(?<!n't )(?<!not )\b(?:(?:answer|reply|respond|continue|speak|talk)(?: (?:to )?me)? in|switch to) ({_NAMES})\b",
    re.IGNORECASE,
)


class Language(Model):
    current: str = ""
    switched: bool = False
    asked_for: bool = False  # so writing in another does not change it

    @property
    def note(self) -> str:
        return self.current if self.switched else ""

    def after(self, words: str) -> Language:
        prose = _NOT_PROSE.sub(" ", words[:_SAMPLE]).lower()
        if request := _REQUEST.search(prose):
            return Language(current=request[1].capitalize(), switched=True, asked_for=True)
        written = _written_in(prose)
        if self.asked_for or written in ("", self.current):
            return self
        return Language(current=written, switched=bool(self.current))


def _written_in(prose: str) -> str:
    words = _WORD.findall(prose)
    letters = sum(map(len, words))
    for language, script, telltale in _SCRIPTS if not prose.isascii() else ():
        if len(re.findall(script, prose)) > max(letters // 3, 3) and re.search(telltale, prose):
            return language
    scores = Counter({language: len(common.intersection(words)) for language, common in _WORDS.items()})
    (best, first), (_, second) = scores.most_common(2)
    return best if first >= second + 2 else ""
