---
argument_specs:
  main:
    short_description: Let the members find each other, and log in to each other as a benchmark account
    description: Each key is made on its node, stays there, and is accepted from that node's addresses alone.
    options:
      cluster_ssh_user:
        description: The account that runs benchmarks. If the site has made it already, its logins are left as they are.
        type: str
        default: accelops
      cluster_ssh_hosts_entries:
        description: List the members in C(/etc/hosts). Turn it off where DNS does that.
        type: bool
        default: true
