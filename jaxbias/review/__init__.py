"""What a person decided on a review page: its file, the transcript that it corrects, and what it teaches a list."""

from jaxbias.review.applying import apply_review
from jaxbias.review.carrying import carry_over
from jaxbias.review.files import Review, read_review
from jaxbias.review.learning import learn
from jaxbias.review.sheet import ListSheet

__all__ = ["ListSheet", "Review", "apply_review", "carry_over", "learn", "read_review"]
