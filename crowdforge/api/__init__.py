"""The public functions, a file each. `crowdforge/__init__.py` names them."""
