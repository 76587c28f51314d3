---
argument_specs:
  main:
    short_description: Survey, plan and apply the roles in survey_roles
    description: The one sequence behind C(bringup.yml), C(site.yml) and every role that is run alone.
