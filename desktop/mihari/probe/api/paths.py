"""How the paths of the models' APIs end. A group holds the model's name."""

CHAT = r"/chat/completions"
RESPONSES = r"/responses(?:/compact)?"
MESSAGES = r"/messages"
RAW_PREDICT = r"/models/([^/]+):(?:streamR|r)awPredict"
CONVERSE = r"/model/(.+)/converse(?:-stream)?"
INVOKE = r"/model/(.+)/invoke(?:-with-response-stream)?"
GEMINI = r"/([^/]+):(?:streamG|g)enerateContent"
OLLAMA = r"/api/(?:chat|generate)"

ALL = (CHAT, RESPONSES, MESSAGES, RAW_PREDICT, CONVERSE, INVOKE, GEMINI, OLLAMA)
