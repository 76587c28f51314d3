import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.accelops.cluster.plugins.plugin_utils import catalog
from ansible_collections.accelops.cluster.plugins.plugin_utils.settings import ROLES, resolve
from tests.unit import factory
from tools import role_docs

OPTIONS = sorted(name for role in factory.specs().values() for name in role)


def settle(**variables):
    settings, problems = resolve(factory.specs(), variables, lambda value: value)
    return settings, problems or catalog.check(catalog.expand(settings), settings)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("cluster_login_profiles", "false", False),
        ("cluster_login_profiles", "Yes", True),
        ("cluster_reboot_timeout", " 600\r", 600),
        ("cluster_reboot_timeout", "", 1800),
        ("cluster_reboot", None, "new_drivers"),
        ("node_tuning_smt", False, "off"),  # as YAML reads a bare `off`
        ("nvidia_driver_version", 580, "580"),
        ("cluster_removed_nodes", "a, b", ["a", "b"]),
    ],
)
def test_values_as_people_type_them(name, typed, meant):
    settings, problems = settle(**{name: typed})
    assert (settings[name], problems) == (meant, [])


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("cuda_nccl_cuda_version", 12.10, "Put it in quotes"),
        ("cuda_nccl_cuda_version", ["12.5"], "must be text"),
        ("cuda_nccl_cuda_version", "twelve", "such as 12.9"),
        ("cluster_reboot", "always", "one of new_drivers, when_idle, never"),
        ("cluster_reboot_timeout", True, "must be a number"),
        ("cluster_login_profiles", "maybe", "true or false"),
        ("cluster_rebot", "never", "did you mean cluster_reboot?"),
        ("cluster_skip_roles", ["nvidia"], "the roles are"),
        ("ib_opensm_priority", 16, "from 1 to 15"),
        ("ib_driver_ipoib_subnets", "10.1.0.0", "IPv4 network"),
        ("ib_driver_ipoib_subnets", "10.1.0.0/16,10.1.2.0/24", "overlap"),
        ("nfs_share_path", "/etc", "outside the system's folders"),
        ("nfs_share_path", "/share *(rw)", "absolute path"),
        ("cluster_ssh_user", "root", "unprivileged"),
    ],
)
def test_bad_values_get_one_message_that_names_the_variable(name, typed, said):
    (problem,) = settle(**{name: typed})[1]
    assert name in problem
    assert said in problem


def test_other_projects_variables_pass():
    assert settle(cluster_name="a", cluster_id=3, mpi_ranks=4, nvidia_driver_branch="550")[1] == []


@given(st.sampled_from(OPTIONS), st.recursive(st.none() | st.booleans() | st.integers() | st.text(), st.lists))
def test_any_value_is_converted_or_refused(name, value):
    settings, problems = resolve(factory.specs(), {name: value}, lambda value: value)
    assert name in settings
    assert all(problem.startswith(name) for problem in problems)


def test_no_two_roles_declare_one_variable():
    assert len(OPTIONS) == len(set(OPTIONS))


@pytest.mark.parametrize("role", sorted(ROLES.iterdir()), ids=lambda role: role.name)
def test_defaults_and_readme_agree_with_the_specs(role):
    for path, text in role_docs.generated(role).items():
        assert path.read_text(encoding="utf-8") == text, "run `make docs`"
