"""Reads from a bone's name which part of the body it may be, and on which side."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[左右]|[^\W\dA-Za-z_左右]+")
_LEFT = re.compile(r"\b(l|lf|lft|lt)\b|\bleft|左")
_RIGHT = re.compile(r"\b(r|rt|rgt)\b|\bright|右")

# The first that matches counts. Several parts mean that riggers use the word for any of them.
_PARTS = [
    (re.compile(pattern), frozenset(parts.split()))
    for pattern, parts in (
        (r"\btoe|(?<!eye )\bball\b|つま先", "Toes"),
        (r"metacarp|\bcarpal|\bin hand|\bcup\b", "Palm"),
        (r"thumb|親指", "Thumb"),
        (r"index|\bpoint|人指|人差指", "Index"),
        (r"\bring|薬指", "Ring"),
        (r"pink(y|ie)|little|小指", "Little"),
        (r"finger|digit", "Finger"),
        (r"\bpalm", "Palm Hand"),
        (r"hair|skirt|\btail|cloth|cape\b|coat|breast|bust|\bwing|\bears?\b|heel|tongue|teeth|\blips?\b", "Other"),
        (r"\b(eye ?)?(lid|brow|lash)|\biris|sleeve|ribbon|\bhat\b|helmet|forehead|armou?r|\bpad\b", "Other"),
        (r"\beye(ball)?\b|目", "Eye"),
        (r"\b(face|nose|cheek|chin|temple)\b", "Other"),
        (r"\b(fore|low|lower|lo) ?arm|arm ?(low|lower)\b|elbow|ひじ", "LowerArm"),
        (r"\b(up|upper) ?arm|arm ?(up|upper)\b|bicep|humerus", "UpperArm"),
        (r"clav|collar|scapula|肩", "Shoulder"),
        (r"shoulder|shldr", "Shoulder UpperArm"),
        (r"\bhand\b|wrist|手首", "Hand"),
        (r"\barm\b|腕", "UpperArm LowerArm"),
        (r"\b(up|upper) ?leg|leg ?(up|upper)\b|thigh|femur", "UpperLeg"),
        (r"\b(low|lower|lo) ?leg|leg ?(low|lower)\b|\bshin|calf|knee|tibia|ひざ", "LowerLeg"),
        (r"foot\b|ankle|足首", "Foot"),
        (r"\bleg\b|足", "UpperLeg LowerLeg"),
        (r"\bhips?\b|pelvis|腰", "Hips"),
        (r"\bjaw", "Jaw"),
        (r"neck|首", "Neck"),
        (r"\bhead\b|skull|頭", "Head"),
        (r"spine|chest|torso|abdomen|waist|\bribs?|上半身", "Spine"),
        (r"\bmid(dle)?\b|中指", "Middle"),
    )
]
_HELPER = re.compile(
    r"twist|\broll\b|\b(ik|fk|mch|org|vis|ctrl|ctl|control|pole|target|tweak|master|helper|share|socket|attach)\b"
    r"|weapon|\bprop\b|corrective|捩"
)
_TIP = re.compile(r"\b(end|nub|tip|top|site)\b|先$(?<!つま先)")


class Hints(NamedTuple):
    parts: frozenset[str]
    """The parts of a body that it may be. Empty where the name says nothing."""
    side: int
    """1 for left, −1 for right, else 0."""
    is_helper: bool
    """Whether it is a twist bone, a control or a socket."""
    is_tip: bool
    """Whether it only marks where its parent ends."""


def hints_of(names: Sequence[str], is_joint: Sequence[bool]) -> list[Hints]:
    """The hints in each name. Words that nearly all joints start with are the character's name, and are ignored."""
    split = [[word.lower() for word in _WORDS.findall(name.rpartition(":")[2])] for name in names]
    while starts := Counter(words[0] for words in compress(split, is_joint) if words):
        [(prefix, count)] = starts.most_common(1)
        if count < 0.8 * sum(is_joint):
            break
        split = [words[1:] if words[:1] == [prefix] else words for words in split]
    return [_hints(" ".join(words)) for words in split]


def _hints(text: str) -> Hints:
    side = bool(_LEFT.search(text)) - bool(_RIGHT.search(text))
    parts = next((parts for pattern, parts in _PARTS if pattern.search(text)), frozenset[str]())
    if parts & {"Finger", "Hand"} and re.search(r"\bmid(dle)?\b", text):
        parts = frozenset({"Middle"})
    elif side and "Hips" in parts:
        parts = frozenset({"UpperLeg", "Pelvis"})
    return Hints(parts, side, bool(_HELPER.search(text)), bool(_TIP.search(text)))
