"""Words that carry no content, in English and Chinese."""

import re

STOP_CHARACTER = re.compile("[的了是在和与及或为也都就]")
STOP_WORD = re.compile(
    "a[nst]?|also|and|are|be|been|but|by|can|do|does|for|from|ha[dsv]e?|he|her|his|i[fnst]|into|its|may|o[fnr]|"
    "she|so|than|that|the[mny]?|their|there|these|this|to|up|was|we|were|which|who|will|with|you|your|"
    + STOP_CHARACTER.pattern
)
QUESTION_WORD = re.compile(
    r"[为是]?什么|怎么样?|如何|哪[些个里]|多少|是否|[吗呢]|(?i:\b(?:what|wh[oy]|when|where|which|how)\b)"
)
