"""One answer against gold: the metrics that runs are scored by, and that judges' shares are held to."""
