"""Why a model answers as it does. Each question is one large batch of altered rows."""
