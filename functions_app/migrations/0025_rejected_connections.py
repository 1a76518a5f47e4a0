from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("functions_app", "0024_model_extra_fields"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="rejected_at",
            field=models.DateTimeField(null=True),
        ),
    ]
