"""What a person decided on a review page: its file, the transcript that it corrects, and what it teaches a list."""

from jaxbias.review.files import Review, read_review
from jaxbias.review.fitting import apply_review, corrected_like
from jaxbias.review.learning import Learner
from jaxbias.review.sheet import ListSheet

__all__ = ["Learner", "ListSheet", "Review", "apply_review", "corrected_like", "read_review"]
