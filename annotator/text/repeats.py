"""Telling that two questions are the same but for case, punctuation, politeness, small words and typos."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from annotator.text.words import HAN, HAN_RUN, folded, paired

THEN = " > "  # between the gists of a question and of its follow-up

# Unlike `stop_words`, these leave in who, which and may, which make another question.
_FILLER = re.compile(
    "a[mn]?|are|be|can|[cw]ould|dear|do|does|hello|hey|hi|i[st]?|kindly|me|my|ok|okay|our|please|pl[sz]|"
    "quick|so?|tell|thanks?|the|thx|us|we|you"
)
_HAN_FILLER = re.compile(
    "请问|请教|你好|您好|谢谢|多谢|麻烦你?|我?想(?:问|知道|了解|咨询)|告诉我|帮我|一下|^请|[的了吗呢啊呀吧哈嘛哦]"
)
_HAN_SMALL_WORD = re.compile(
    r"[为是]?什么|怎么样?|如何|哪[些个里]|多少|是否|可以|需要|我们?|[有是在和与或由要能谁]"
)
_WORD = re.compile(rf"\d+(?:\.\d+)*|[{HAN}]+|[^\W_{HAN}][^\W_{HAN}]*[+#]*")
_BETWEEN_HAN = re.compile(rf"(?<=[{HAN}]) (?=[{HAN}])")
_TRYING_OUT = re.compile(
    r"\b(?:test(?:ing)?|this|there|just|(?:asd|qwe|zxc)[a-z]*|[b-df-hj-np-tv-xz]{5,}|([a-z])\1+)\b|测试"
)
_TYPO_LENGTH = 5  # shorter words are too often one letter from another word
_TYPO_RARITY = 10  # a word is this many times as common as a typo of it


def gist(question: str) -> str:
    """`Hi, how do I reset my passwords?` is `how reset password`. `请问，年假几天呢` is `年假几天`."""
    text = question.lower() if question.isascii() else _HAN_FILLER.sub("", folded(question))
    words = " ".join(filter(None, map(_stem, _WORD.findall(text.replace("how to ", "how ")))))
    return words if words.isascii() else _BETWEEN_HAN.sub("", words)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if _FILLER.fullmatch(word):
        return ""
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "isu" else word


def without_typos(gists: Iterable[str]) -> dict[str, str]:
    """Each gist, or the gist among them of which it is a misspelling.

    A word is taken for a typo only if it is rare, and the question is asked with the common word too.
    """
    asked = Counter(gists)
    initials = {each: "".join([word[0] for word in each.split()]) for each in asked}
    spellings = Counter(initials.values())
    doubtful = [each for each in asked if spellings[initials[each]] > 1]  # a typo keeps its first letter
    counts: Counter[str] = Counter()
    for each in doubtful:
        for word in each.split():
            counts[word] += asked[each]
    meant = _corrections(counts)
    mended = {each: " ".join(meant.get(word, word) for word in each.split()) for each in doubtful}
    return {each: mended[each] if mended.get(each) in asked else each for each in asked}


def _corrections(counts: Mapping[str, int]) -> dict[str, str]:
    """Two words are one slip apart if leaving out a letter of each makes them equal, as in SymSpell."""
    words = [w for w in counts if len(w) >= _TYPO_LENGTH and len(w) < 30 and w.isascii() and w.isalpha()]
    words.sort(key=counts.__getitem__)
    common = {short: word for word in words if counts[word] >= _TYPO_RARITY for short in _shortened(word)}
    found = {}
    for word in words if common else ():
        for other in filter(None, map(common.get, _shortened(word))):
            if counts[other] >= _TYPO_RARITY * counts[word]:
                found[word] = other
    return found


def _shortened(word: str) -> list[str]:
    """The first letter stays: people seldom mistype it, and `hiring` is not `firing`."""
    return [word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))]


def terms(of_gist: str) -> list[str]:
    """What two questions on one topic have in common: words, and pairs of Han characters."""
    text = of_gist.replace(THEN, " ")
    if not HAN_RUN.search(text):
        return text.split()
    # A pair that reaches into a small word is rare, and would weigh more than the topic's own words.
    return [piece for word in _HAN_SMALL_WORD.sub(r" \g<0> ", text).split() for piece in paired(word)]


def is_rubbish(of_gist: str) -> bool:
    """`thanks`, `test 123` and `asdf qwer` say too little to be questions."""
    last = _TRYING_OUT.sub("", of_gist.rpartition(THEN)[2])
    if HAN_RUN.fullmatch(last):
        return len(set(last)) < 3
    return len({term for term in terms(last) if not term.isdigit()}) < 2
