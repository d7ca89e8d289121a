NAME = "demo"
ROUNDS = 3
print("settings are loaded")
