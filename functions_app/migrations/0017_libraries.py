from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("functions_app", "0016_sign_ins")]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="imports",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="run",
            name="library_revisions",
            field=models.JSONField(null=True),
        ),
    ]
