# The rear pair of a team, which evolves beside the front pair. Its scene is duel-teams.
like: vanguard
