"""An expert's work: what they are asked, what they save and submit, and which case comes next."""
