from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("functions_app", "0023_alerts"),
    ]

    operations = [
        migrations.AddField(
            model_name="playgroundmodel",
            name="extra_fields",
            field=models.JSONField(default=dict),
        ),
    ]
