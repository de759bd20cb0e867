from spillgate.secrets.vocabulary import Grade, grade

__all__ = ["Grade", "grade"]
