"""Running, versioning and improving judges.

`versions` defines a judge and `prompts` words its requests. `planning` says what a run would send,
`running` sends it through `client`, and `replies` reads what comes back. `holdout` keeps tuning honest.
"""

BASELINE = "baseline"  # the judge that needs no model; an LLM judge has to beat it
