# The escort's job, in a trawler.
like: escort
body: {boat: {hull: trawler}}
