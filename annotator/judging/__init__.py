"""Running, versioning and improving judges.

`versions` defines a judge and `prompts` words its requests. `planning` says what a job would send,
`running` sends it through `client`, `replies` reads what comes back, and `progress` reports it.
"""

BASELINE = "baseline"  # the judge that needs no model; an LLM judge has to beat it
