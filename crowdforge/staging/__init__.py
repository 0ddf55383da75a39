"""Who starts where and with what orders, and the movers and items that they meet."""
