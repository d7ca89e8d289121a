import cleave


class Team:
    def __init__(self):
        self.members = []
        self.bonus = 0
        self.pot = cleave.secret(int("90"))

    def share(self):
        return cleave.declassify(self.pot // len(self.members) + self.bonus)


def recruit(team, name):
    members = team.members
    members.append(name)


team = Team()
recruit(team, "a")
team.members.append("b")
team.bonus = 5
print(team.members, team.share())
