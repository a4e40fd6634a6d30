"""Makes up for what version 1 of a job's state lacks: a record of the files that it wrote, and of its list as given.

The facts here describe jaxbias 0.1 and must not follow today's writers or readers.
"""
