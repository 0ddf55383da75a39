# The other side in battle.
like: attacker
