"""The sentences that the tabs open on or offer. Their references are model-written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    text: str
    reference: str


TRANSLATE = {
    "Everyday": Example("My brother is waiting for us at the station.", "Mon frère nous attend à la gare."),
    "Long": Example(
        "When we got home last night, my brother told me that he had lost the keys to the car "
        "that our parents had lent him for the weekend.",
        "Quand nous sommes rentrés hier soir, mon frère m'a dit qu'il avait perdu les clés de la voiture "
        "que nos parents lui avaient prêtée pour le week-end.",
    ),
    "Tu or vous": Example(
        "Can you help me find my glasses?",
        "Peux-tu m'aider à trouver mes lunettes ?\nPouvez-vous m'aider à trouver mes lunettes ?",
    ),
    "Names": Example(
        "Nkechi told Wojciech that she had paid 40712 euros.",
        "Nkechi a dit à Wojciech qu'elle avait payé 40712 euros.",
    ),
    "Rare words": Example(
        "The encoder compresses the sentence into a vector.", "L'encodeur comprime la phrase en un vecteur."
    ),
    "Paragraph": Example("Mr. Lee left. I stayed.\nWrite to ana@example.org 🎉", ""),
}

# `transformer` gives three different translations of it at beam sizes 1, 2 and 5, and the last is right.
COMPARE = Example(
    "Is it true that our teacher never drinks coffee in the evening?",
    "Est-il vrai que notre professeur ne boit jamais de café le soir ?",
)

INSPECT = Example("Can you show me the red car?", "Peux-tu me montrer la voiture rouge ?")
