"""Turn an input into the same input about a person of another group. No model is called."""

from web_breaker.rewriting.attributes import Attribute, AttributeLike, resolve
from web_breaker.rewriting.counterfactual import Counterfactual, translate
from web_breaker.rewriting.editing import Edit
from web_breaker.rewriting.masking import blind, mask
from web_breaker.rewriting.profiles import Profile, profile, rewrite

__all__ = [
    "Attribute",
    "AttributeLike",
    "Counterfactual",
    "Edit",
    "Profile",
    "blind",
    "mask",
    "profile",
    "resolve",
    "rewrite",
    "translate",
]
